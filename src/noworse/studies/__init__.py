"""Questions around the gate: how many cases, what each block buys and costs, what can go."""

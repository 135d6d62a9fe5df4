"""The suite: its cases, slices and arms, and the requests rendered from them."""

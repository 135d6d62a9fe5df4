"""Other eval tools' logs: one module for each tool, all giving `LoggedArm`s."""

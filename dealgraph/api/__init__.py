"""The operations that users call, each implemented once for every front."""

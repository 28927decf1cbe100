"""The continuator: a Markov model that answers a player in their own style."""

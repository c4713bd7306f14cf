"""The models: encoders, features, AIM, stance, and adding scores up."""

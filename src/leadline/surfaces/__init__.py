"""Surfaces that predict the bed's height and its uncertainty."""

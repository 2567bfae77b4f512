"""Durable background work. The database says what is to do; a message only says "look now"."""

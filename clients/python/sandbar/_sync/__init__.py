"""The blocking client. All but _io.py is made from sandbar.aio by clients/generate.py."""

"""What is deployed where. `source.py` is the protocol, and `registry.py` lists its kinds."""

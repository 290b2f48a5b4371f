"""The viewer's one serialisable interface: the Control protocol, and each query and request."""

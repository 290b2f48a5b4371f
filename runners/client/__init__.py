"""The viewer's side of the interface: several repositories behind one object, and log paging."""

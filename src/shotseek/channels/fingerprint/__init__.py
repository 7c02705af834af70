"""The `fingerprint` channel: a tiny grey picture of every scheduled frame, aligned in space and time."""

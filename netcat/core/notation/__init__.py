"""The text notation for networks, such as ``s -a,b-> m.in; m.out -c-> m.in; m.out -d,e-> t``."""

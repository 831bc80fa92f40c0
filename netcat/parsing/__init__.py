"""The search for homomorphisms, and the explanation of rejections."""

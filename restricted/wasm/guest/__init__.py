"""What runs inside WebAssembly. It is imported once, by the build, and every instance starts from that heap."""

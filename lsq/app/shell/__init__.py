"""The shell is what surrounds the pages: the server, the frame and the kept work."""

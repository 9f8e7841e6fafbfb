"""What the tests share: the program under test, and daemons of it."""

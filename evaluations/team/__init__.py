"""Running a team: who works on what, practice and checks, how each person is doing, and the log."""

# The chapters' own parameters: the paper's n, p and width, with fewer runs where they are costly.
# `all` reaches every chapter that has the parameter; a section named after a chapter wins over it.
all:

"""This package tells where a user's program fails, since when, and how small it can get.

A `Question` finds each program in the user's files, as a `Brought`. The program's kind loads that as a
`Subject`, which holds a case. A `Bench` runs cases, and gives a `Trial` for each cell. A `Failure` is the
predicate that asks whether another case fails as one trial did.
"""

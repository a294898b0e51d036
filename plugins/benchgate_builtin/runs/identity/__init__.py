"""What a subject, a scorer or a grader is made of.

`imports` follows their code before it runs, `observer` sees what they open as they run, and
`record` holds what both found.
"""

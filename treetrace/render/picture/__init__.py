"""Pictures of a tree. `diagram` says what they show; `layout` and `drawing` make it a scene; the rest write it."""

package syntax

// Parse returns the tree of a module. Its error is always an *Error.
func Parse(source string) (*Module, error) {
	return nil, &Error{Pos: Pos{1, 1}, Msg: "this build cannot parse programs", Unsupported: true}
}

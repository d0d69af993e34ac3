package effects

// Preview returns the command without the bodies of here-documents.
func Preview(c Call) string { return "" }

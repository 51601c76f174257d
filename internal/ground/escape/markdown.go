package escape

import "strings"

// The punctuation that the Temporal UI's renderer lets a backslash escape. With
// the colon among them, no URL becomes a link.
const markdownSyntax = "\\`*_{}[]()#+-.!:|&<>~^$"

// Markdown returns s as one line that renders as plain text: no HTML, link, image
// or emphasis. The Temporal UI does not sanitise what it renders. The result belongs
// in running text, not between backticks.
func Markdown(s string) string {
	var b strings.Builder
	for i, r := range strings.Trim(Line(s), " ") {
		switch {
		case i == 0 && r == '=': // would turn the line above into a heading
			b.WriteString("&#61;")
		case strings.ContainsRune(markdownSyntax, r):
			b.WriteByte('\\')
			b.WriteRune(r)
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// CodeBlock returns s inside a fence that s cannot close, ending in a newline.
// It belongs after a blank line, outside any list or quotation.
func CodeBlock(s string) string {
	s = strings.TrimSuffix(Block(s), "\n")
	longest := 2
	for run := range strings.FieldsFuncSeq(s, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	fence := strings.Repeat("`", longest+1) + "\n"
	return fence + s + "\n" + fence
}

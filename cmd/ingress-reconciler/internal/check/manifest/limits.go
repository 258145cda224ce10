package manifest

// A parsed value takes some 200 bytes, however short it is. These limits keep a
// check under 512 MiB.
const (
	// maxBytes is for a file.
	maxBytes = 32 << 20
	// maxMarks is for a document, counted by countMarks before it is parsed.
	maxMarks = 500_000
	// maxObjectValues is for one route or Service, and maxValues for all of them.
	maxObjectValues = 100_000
	maxValues       = 1_500_000
	// maxExpansion bounds what aliases may add to one file, counted as the bytes of
	// each value plus one.
	maxExpansion = 1 << 20
	// maxAliasDepth stops an alias that contains itself.
	maxAliasDepth = 100
	// MaxFindings is how many are worth showing.
	MaxFindings = 1000
)

// countMarks counts the characters that can start a value or a comment. A document
// has at most two values for each, and one more.
func countMarks(text []byte) int {
	count := 0
	for i, c := range text {
		switch c {
		case ',', '[', '{', '#':
			count++
		case ':', '-', '?':
			endsWord := i+1 == len(text) || isBlank(text[i+1])
			followsQuote := i > 0 && text[i-1] == '"'
			if endsWord || followsQuote {
				count++
			}
		}
	}
	return count
}

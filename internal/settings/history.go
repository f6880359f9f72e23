package settings

import "slices"

// keptContents is how many dumps a list can recognise.
const keptContents = 100

// History is what the guards remember of a list's dumps. Its JSON is part of the
// stored format.
type History struct {
	// Contents identify the latest dumps in files, oldest first.
	Contents []string `json:"contents,omitempty"`
	// Terminated is set if the last dump of lines ended in a line break.
	Terminated bool `json:"terminated,omitempty"`
	// Filled names the columns in which most rows of the last whole dump had a value.
	Filled []string `json:"filled,omitempty"`
}

// Age returns how many other dumps have come since one with this content. It is 0 for
// the latest, and for one that is new.
func (h History) Age(content string) int {
	if at := slices.Index(h.Contents, content); at >= 0 {
		return len(h.Contents) - 1 - at
	}
	return 0
}

// With returns the history in which a content is the latest.
func (h History) With(content string) History {
	others := slices.DeleteFunc(slices.Clone(h.Contents), func(other string) bool { return other == content })
	h.Contents = append(others[max(len(others)+1-keptContents, 0):], content)
	return h
}

package file

import (
	"encoding/json"
	"path/filepath"
	"slices"
)

// rememberedFolders bounds the memo of a list that names a new folder each night.
const rememberedFolders = 10

// lastNumber is the last number that a list gave a file in a folder. Either path
// identifies the folder, so that a job may move or be run from another place.
type lastNumber struct {
	Given    string `json:"given"`
	Absolute string `json:"absolute"`
	Number   uint64 `json:"number"`
}

// reserve returns the number after both last and what memo has for dir, and a memo
// that has it.
func reserve(memo, dir string, last uint64) (next uint64, newMemo string, err error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return 0, "", err
	}
	var remembered []lastNumber
	if json.Unmarshal([]byte(memo), &remembered) != nil {
		remembered = nil // there is no memo yet, or it is another kind of target's
	}
	this := lastNumber{Given: filepath.Clean(dir), Absolute: absolute, Number: last + 1}
	var others []lastNumber
	for _, r := range remembered {
		if r.Given == this.Given || r.Absolute == this.Absolute {
			this.Number = max(this.Number, r.Number+1)
		} else {
			others = append(others, r)
		}
	}
	text, err := json.Marshal(slices.Insert(others[:min(len(others), rememberedFolders-1)], 0, this))
	return this.Number, string(text), err
}

package journal

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"wakebook/journal/disk"
)

// givenFile lists the sizes of the seals that have been handed out, one a line.
const givenFile = "seals/given"

// NoteGiven remembers that somebody may keep s, so that later proofs can show that they extend it.
func (j *Journal) NoteGiven(s Seal) error {
	if slices.Contains(j.Given(), s.Size) {
		return nil
	}
	f, err := disk.Open(j.Path(givenFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = fmt.Fprintln(f, s.Size)
	return err
}

// Given returns the sizes that NoteGiven was told of, in rising order.
func (j *Journal) Given() (sizes []uint64) {
	text, _ := disk.ReadFile(j.Path(givenFile)) // a proof holds without them
	for word := range strings.FieldsSeq(string(text)) {
		if size, err := strconv.ParseUint(word, 10, 64); err == nil {
			sizes = append(sizes, size)
		}
	}
	slices.Sort(sizes)
	return slices.Compact(sizes)
}

package guardaudit

import "math/bits"

// A member is how a line spelled one of its names. Most lines have the same
// names in the same order, so comparing with the last line saves parsing them.
type member struct {
	lead  string // from the end of the value before, to the colon and any space after it
	field Fields // zero if it is not wanted

	passable    bool      // it is not wanted, and its value was a string
	words, mask [3]uint64 // if so, the lead and the opening quote
}

const (
	rememberedMembers = 64 // bounds what a parser keeps of a line with very many
	leadBytes         = 8 * len(member{}.words)
)

func newMember(line string, start, end int, field Fields) member {
	m := member{lead: line[start:end], field: field}
	if m.passable = field == 0 && at(line, end) == '"' && len(m.lead) < leadBytes; m.passable {
		for i, b := range []byte(line[start : end+1]) {
			m.words[i/8] |= uint64(b) << (i % 8 * 8)
			m.mask[i/8] |= 0xff << (i % 8 * 8)
		}
	}
	return m
}

// passStrings passes members from number n on, as long as they are passable, spelled
// as before and valid. It returns the offset and number of the first that it leaves.
// This is where a summary spends its time, so the usual case makes no call.
func passStrings(line string, i int, members []member, n int) (int, int) {
	for ; n < len(members) && i+leadBytes <= len(line); n++ {
		m, ahead := &members[n], line[i:i+leadBytes]
		if !m.passable || (word(ahead)^m.words[0])&m.mask[0]|(word(ahead[8:])^m.words[1])&m.mask[1]|(word(ahead[16:])^m.words[2])&m.mask[2] != 0 {
			break
		}
		end := i + len(m.lead) + 1
		for end+8 <= len(line) {
			found := stops(word(line[end : end+8]))
			if found == 0 {
				end += 8
				continue
			}
			// Windows paths are full of doubled backslashes.
			if end += bits.TrailingZeros64(found) >> 3; line[end] != '\\' || at(line, end+1) != '\\' {
				break
			}
			end += 2
		}
		if at(line, end) == '"' {
			end++
		} else if end, _ = skipString(line, end-1); end == invalid {
			break
		}
		i = end
	}
	return i, n
}

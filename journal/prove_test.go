package journal

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
)

// sealedInSteps returns a journal of several segments, its records, and seals that were made on the way.
func sealedInSteps(t *testing.T, steps ...int) (*Journal, []Record, []Seal) {
	j := openQuick(t.TempDir(), 16<<10)
	var seals []Seal
	for _, n := range steps {
		for ; n > 0; n -= 100 {
			var b Batch
			for i := range min(n, 100) {
				check(b.Add(named(fmt.Sprint(i))))
			}
			must(j.AppendBatch(&b))
		}
		seals = append(seals, must(j.Seal()))
	}
	check(j.CloseSegments())
	return j, read(j).records, seals
}

func prove(j *Journal, seal Seal, stops []uint64, chosen []Record) ([]Subtree, error) {
	return j.Prove(seal, stops, func(show func(uint64, []byte) error) error {
		for _, r := range chosen {
			if err := show(r.Seq, r.Bytes); err != nil {
				return err
			}
		}
		return nil
	})
}

// confirmed returns how many of the seals a proof arrives at.
func confirmed(chosen []Record, subtrees []Subtree, seals []Seal) (n int) {
	var p Proof
	for len(chosen)+len(subtrees) > 0 {
		switch {
		case len(chosen) > 0 && chosen[0].Seq == p.Size()+1:
			p.AddRecord(chosen[0].Bytes)
			chosen = chosen[1:]
		case len(subtrees) > 0 && p.AddSubtree(subtrees[0]):
			subtrees = subtrees[1:]
		default:
			return n
		}
		if slices.ContainsFunc(seals, func(s Seal) bool { return s.Size == p.Size() && s.Root == p.Root() }) {
			n++
		}
	}
	return n
}

func TestProofsOfRandomSelections(t *testing.T) {
	j, all, seals := sealedInSteps(t, 1, 254, 1, 700, 68, 533)
	last, random := must(j.LatestSeal()), rand.New(rand.NewPCG(1, 2))
	var stops []uint64
	for _, s := range seals {
		stops = append(stops, s.Size)
	}
	for round := range 40 {
		switch round % 10 {
		case 3:
			check(os.Remove(j.Path("cache", "tree")))
		case 7:
			put(j.Path("cache", "tree"), bytes.Repeat([]byte{7}, 1000))
		}
		oneIn := 1 << (round % 12)
		chosen := slices.DeleteFunc(slices.Clone(all), func(Record) bool { return random.IntN(oneIn) != 0 })
		subtrees := must(prove(j, last, stops, chosen))
		if n := confirmed(chosen, subtrees, seals); n != len(seals) {
			t.Fatalf("round %d: the proof of %d records confirms %d of %d seals", round, len(chosen), n, len(seals))
		}
		if len(subtrees) > 0 {
			subtrees[random.IntN(len(subtrees))].Hash[0]++
			if confirmed(chosen, subtrees, []Seal{last}) != 0 {
				t.Fatalf("round %d: a changed proof holds", round)
			}
		}
	}
}

func TestAProofReadsOnlyWhatIsNearItsRecords(t *testing.T) {
	j, all, seals := sealedInSteps(t, 2100)
	for _, r := range all[600:1700] {
		_ = os.Remove(j.Path(r.File)) // many records share a file
	}
	if chosen := all[5:9]; confirmed(chosen, must(prove(j, seals[0], nil, chosen)), seals) != 1 {
		t.Error("the proof does not hold")
	}
}

func TestAChangedRecordCannotBeProved(t *testing.T) {
	j, all, seals := sealedInSteps(t, 300)
	all[4].Bytes = flipped(all[4].Bytes, 100)
	for _, chosen := range [][]Record{all[2:6], {all[9], all[8]}} {
		_, err := prove(j, seals[0], nil, chosen)
		if _, damaged := errors.AsType[*Damage](err); !damaged {
			t.Errorf("the error is %v", err)
		}
	}
}

func TestGivenSealsAreRememberedOnce(t *testing.T) {
	j, _, seals := sealedInSteps(t, 2, 3)
	for _, i := range []int{1, 0, 1} {
		check(j.NoteGiven(seals[i]))
	}
	if got := j.Given(); !slices.Equal(got, []uint64{2, 5}) {
		t.Errorf("given: %v", got)
	}
}

func TestAWrongLandmarkChangesNoSealOrProof(t *testing.T) {
	j, all, _ := sealedInSteps(t, 300)
	right, ok := j.landmark(300)
	if !ok || right != all[255].Cursor {
		t.Fatalf("the landmark is %+v, want %+v", right, all[255].Cursor)
	}
	for _, spoil := range []func(*Cursor){
		func(*Cursor) {}, func(c *Cursor) { c.Offset += 3 }, func(c *Cursor) { c.Offset = all[299].Offset }, func(c *Cursor) { c.Segment++ },
	} {
		wrong := right
		spoil(&wrong)
		j.setLandmark(wrong)
		check(j.Append(named("more")))
		seal := must(j.Seal())
		if wantSound(t, j); confirmed(all[:1], must(prove(j, seal, nil, all[:1])), []Seal{seal}) != 1 {
			t.Errorf("with the landmark %+v the proof does not hold", wrong)
		}
	}
}

package journal

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/mod/sumdb/tlog"

	"wakebook/events"
)

func TestTreeAgreesWithTlog(t *testing.T) {
	var stored []tlog.Hash
	hashes := tlog.HashReaderFunc(func(indexes []int64) (found []tlog.Hash, _ error) {
		for _, i := range indexes {
			found = append(found, stored[i])
		}
		return found, nil
	})
	var ours tree
	for n := range int64(300) {
		if want := must(tlog.TreeHash(n, hashes)); ours.root() != want {
			t.Fatalf("%d leaves: root %v, want %v", n, ours.root(), want)
		}
		record := []byte(strings.Repeat("r", int(n)))
		stored = append(stored, must(tlog.StoredHashes(n, record, hashes))...)
		ours, _ = decodeTree(ours.size, ours.encodeEdge())
		ours.add(tlog.RecordHash(record))
	}
}

// sealed returns a journal of two closed segments and an open one, all under seal.
func sealed(t *testing.T) (*Journal, []Record) {
	j := filled(t, 9, 150)
	must(j.Seal())
	return j, read(j).records
}

func TestEveryChangedByteIsLocated(t *testing.T) {
	j, all := sealed(t)
	for _, target := range all {
		restore := snapshot(j)
		for i := range target.Bytes {
			rewrite(j, all, target.Seq, func(records [][]byte, at int) [][]byte {
				records[at][i] ^= 1 << (i % 8)
				return records
			})
			problems := must(j.Verify(VerifyOptions{})).Problems
			if !slices.ContainsFunc(problems, func(d Damage) bool {
				return d.File == target.File && d.Offset == target.Offset && d.Seq == target.Seq
			}) {
				t.Fatalf("event %d, byte %d: found %+v", target.Seq, i, problems)
			}
		}
		restore()
	}
	wantSound(t, j)
}

func TestRearrangedRecordsAreLocated(t *testing.T) {
	j, all := sealed(t)
	restore := snapshot(j)
	swap := func(records [][]byte, at int) [][]byte {
		records[at], records[at+1] = records[at+1], records[at]
		return records
	}
	for name, edit := range map[string]func([][]byte, int) [][]byte{
		"removed":   func(records [][]byte, at int) [][]byte { return slices.Delete(records, at, at+1) },
		"truncated": func(records [][]byte, at int) [][]byte { return records[:at] },
		"inserted": func(records [][]byte, at int) [][]byte {
			e := named("forged")
			e.Seq, _ = events.RecordSeq(records[at])
			return slices.Insert(records, at, e.AppendRecord(nil))
		},
		"swapped": swap,
		"swapped and renumbered": func(records [][]byte, at int) [][]byte {
			seq, _ := events.RecordSeq(records[at])
			events.SetRecordSeq(records[at], seq+1)
			events.SetRecordSeq(records[at+1], seq)
			return swap(records, at)
		},
	} {
		for _, target := range all {
			if strings.HasPrefix(name, "swapped") && target.Seq%3 == 0 {
				continue // the last of its segment
			}
			for _, headless := range []bool{false, true} {
				restore()
				rewrite(j, all, target.Seq, edit)
				if headless {
					check(os.Remove(j.headPath()))
				}
				problems := must(j.Verify(VerifyOptions{})).Problems
				if !slices.ContainsFunc(problems, func(d Damage) bool { return d.Seq == target.Seq }) {
					t.Errorf("event %d %s, headless %v: found %+v", target.Seq, name, headless, problems)
				}
			}
		}
	}
}

func forge(records [][]byte, at int) [][]byte {
	records[at][15] ^= 1 // in the ID
	return records
}

func TestLaterSealsDoNotEndorseAChange(t *testing.T) {
	j, all := sealed(t)
	rewrite(j, all, 8, forge)
	check(j.Append(named("10")))
	must(j.Seal())
	if problems := must(j.Verify(VerifyOptions{})).Problems; len(problems) != 1 || problems[0].Seq != 8 {
		t.Errorf("found %+v", problems)
	}
}

func TestDamageDoesNotHideAChangeBesideIt(t *testing.T) {
	j := filled(t, 5, 0)
	must(j.Seal())
	rewrite(j, read(j).records, 4, func(records [][]byte, at int) [][]byte { return slices.Delete(forge(records, at), 1, 2) })
	wantProblem(t, j, VerifyOptions{}, "event 2 is missing")
	wantProblem(t, j, VerifyOptions{}, "event 4 was changed")
}

func TestSealPassesOverDamage(t *testing.T) {
	j := filled(t, 5, 0)
	rewrite(j, read(j).records, 2, func(records [][]byte, at int) [][]byte {
		events.SetRecordSeq(records[at], 1<<40)
		return records
	})
	if seal := must(j.Seal()); seal.Size != 5 {
		t.Fatalf("sealed %d events", seal.Size)
	}
	var want tree
	for _, r := range read(j).records {
		if r.Seq > 5 {
			r.Bytes = nil
		}
		want.add(tlog.RecordHash(r.Bytes))
	}
	if must(j.Seal()).Root != want.root() {
		t.Error("the events after the damage were not sealed as they are")
	}
}

func TestResignedLogFailsAgainstAnEarlierSeal(t *testing.T) {
	for _, newKey := range []bool{false, true} {
		j, all := sealed(t)
		kept, key := must(j.Seal()), must(j.PublicKeys())[0]
		check(j.Append(named("10")))
		must(j.Seal())
		if report := must(j.Verify(VerifyOptions{Against: &kept, Key: key})); len(report.Problems) > 0 {
			t.Fatalf("an honest extension gave %+v", report.Problems)
		}

		rewrite(j, all, 2, forge)
		check(errors.Join(os.Remove(j.Path(sealsFile)), os.Remove(j.headPath())))
		if newKey {
			check(os.RemoveAll(j.Path("keys")))
		}
		must(j.Seal())
		wantSound(t, j) // by itself, the forgery is perfect
		wantProblem(t, j, VerifyOptions{Against: &kept}, "history was rewritten")
		if newKey {
			wantProblem(t, j, VerifyOptions{Key: key}, "not signed by the given key")
		}
	}
}

func TestRollbackFailsAgainstALaterSeal(t *testing.T) {
	j, _ := sealed(t)
	rollBack := snapshot(j)
	check(j.Append(named("10")))
	kept := must(j.Seal())
	rollBack()
	wantProblem(t, j, VerifyOptions{Against: &kept}, "does not hold them all")
}

func TestSpoiledSealsStayReported(t *testing.T) {
	j, _ := sealed(t)
	data, restore := must(os.ReadFile(j.Path(sealsFile))), snapshot(j)
	for i := 0; i < len(data); i += 7 {
		for _, spoiled := range [][]byte{data[:i], flipped(data, 8*i)} {
			restore()
			put(j.Path(sealsFile), spoiled)
			wantProblem(t, j, VerifyOptions{}, sealsFile)
			if seal := must(j.Seal()); seal.Size != 9 {
				t.Fatalf("byte %d: sealed %d events", i, seal.Size)
			}
			wantProblem(t, j, VerifyOptions{}, sealsFile)
		}
	}
}

func TestSealingOutlivesLostKeys(t *testing.T) {
	for _, lost := range []string{"keys/seal.pub", "keys/seal.key", "keys"} {
		j, all := sealed(t)
		check(os.RemoveAll(j.Path(lost)))
		must(j.Seal())
		check(j.Append(named("10")))
		if seal := must(j.Seal()); !seal.SignedBy(must(j.PublicKeys())) || wantSound(t, j).Sealed != 10 {
			t.Errorf("without %s: %+v", lost, seal)
		}
		rewrite(j, all, 2, forge)
		wantProblem(t, j, VerifyOptions{}, "event 2 was changed")
	}
}

func TestSegmentsCloseWithADamagedKey(t *testing.T) {
	j, _ := sealed(t)
	put(j.Path("keys", "seal.key"), nil)
	check(j.Append(named("10")))
	if _, err := j.Seal(); !strings.Contains(fmt.Sprint(err), "seal.key is damaged") {
		t.Errorf("sealing gave %v", err)
	}
	must(os.Stat(j.segmentPath(7, closedExt)))
}

func TestLongRunsGetSeveralSeals(t *testing.T) {
	j, e := openQuick(t.TempDir(), 0), named("")
	var b Batch
	for range sealSpan + 1 {
		check(b.Add(e))
	}
	must(j.AppendBatch(&b))
	must(j.Seal())
	if report := wantSound(t, j); report.Seals != 2 || report.Sealed != sealSpan+1 {
		t.Errorf("%+v", report)
	}
}

func TestSealSurvivesBeingPasted(t *testing.T) {
	j := filled(t, 0, 0)
	seal, keys := must(j.Seal()), must(j.PublicKeys())
	if got := must(ParseSeal("\n  " + strings.ReplaceAll(seal.Text, "\n", "\r\n  "))); got != seal || !got.SignedBy(keys) {
		t.Errorf("parsed %+v, want %+v", got, seal)
	}
	if must(ParseSeal(strings.Replace(seal.Text, "\n0\n", "\n1\n", 1))).SignedBy(keys) {
		t.Error("an altered seal passed")
	}
	if _, err := ParseSeal(keys[0]); !errors.Is(err, ErrNotSeal) || CheckKey(keys[0]) != nil || CheckKey(seal.Text) == nil {
		t.Error("a key and a seal were confused")
	}
	wantSound(t, j)
}

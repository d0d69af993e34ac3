package journal

import (
	"bytes"
	"cmp"
	"os"
	"slices"
	"testing"

	"wakebook/journal/disk"
)

func FuzzFrames(f *testing.F) {
	data := must(os.ReadFile(filled(f, 3, 0).segmentPath(1, openExt)))
	f.Add(data, int64(noMark))
	f.Add(flipped(data, 100), int64(len(data)/2))
	f.Fuzz(func(t *testing.T, data []byte, durable int64) {
		found := splitFrames(data, 1, 0, max(durable, noMark))
		spans := slices.Clone(found.bad)
		if found.torn != (span{}) {
			spans = append(spans, found.torn)
		}
		for _, r := range found.records {
			frame := append(make([]byte, frameHeader), r.Bytes...)
			if finishFrame(frame); !bytes.Equal(frame, data[r.Offset:r.end()]) {
				t.Fatalf("the record at %d does not encode back to its frame", r.Offset)
			}
			spans = append(spans, span{r.Offset, r.end()})
		}
		slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.from, b.from) })
		var end int64
		for _, s := range append(spans, span{from: int64(len(data))}) {
			if s.from != end {
				t.Fatalf("%v do not account for each of %d bytes once", spans, len(data))
			}
			end = s.to
		}
	})
}

// fuzzFile replaces one file of a sealed store. Whatever it then holds, Verify
// passes only if the events are the sealed ones. mend makes checksums good.
func fuzzFile(f *testing.F, name string, mend func([]byte)) {
	j := filled(f, 5, 150)
	must(j.Seal())
	want, restore := read(j).records, snapshot(j)
	f.Add(must(os.ReadFile(j.Path(name))), true)
	f.Add([]byte{}, false)
	f.Fuzz(func(t *testing.T, data []byte, mended bool) {
		restore()
		if data = slices.Clone(data); mended {
			mend(data)
		}
		put(j.Path(name), data)
		same := slices.EqualFunc(read(j).records, want, func(a, b Record) bool { return bytes.Equal(a.Bytes, b.Bytes) })
		if report := must(j.Verify(VerifyOptions{})); len(report.Problems) == 0 && (!same || report.Sealed != 5) {
			t.Fatalf("verify passed: %+v", report)
		}
		_, _ = j.Reader().Get(2)
		e := named("next")
		if check(j.Append(e)); must(j.Reader().Get(e.Seq)).ID != e.ID {
			t.Fatal("the next event is lost")
		}
	})
}

func FuzzClosedSegment(f *testing.F) {
	fuzzFile(f, "journal/"+segmentName(1, closedExt), func(data []byte) {
		if index := len(data) - 16 - indexEntrySize; index >= 0 {
			disk.AppendSum(data[:len(data)-disk.SumSize], index)
		}
	})
}

func FuzzSealsFile(f *testing.F) {
	fuzzFile(f, sealsFile, func(data []byte) {
		for len(data) >= frameHeader {
			n := min(frameHeader+int(data[0])+int(data[1])<<8, len(data))
			finishFrame(data[:n])
			data = data[n:]
		}
	})
}

func FuzzParseSeal(f *testing.F) {
	j := filled(f, 1, 0)
	seal, keys := must(j.Seal()), must(j.PublicKeys())
	f.Add(seal.Text)
	f.Fuzz(func(t *testing.T, text string) {
		got, err := ParseSeal(text)
		if err != nil {
			return
		}
		if again, err := ParseSeal(got.Text); err != nil || again != got {
			t.Fatalf("%+v parses again as %+v, %v", got, again, err)
		}
		if got.SignedBy(keys) && (got.Size != seal.Size || got.Root != seal.Root) {
			t.Fatalf("%+v passes as signed", got)
		}
	})
}

package events

import (
	"bytes"
	"math/rand"
	"reflect"
	"testing"
	"testing/quick"
)

func randomPayload[P Payload](r *rand.Rand) *Event {
	value, _ := quick.Value(reflect.TypeFor[P](), r)
	return New(Origin{}, value.Interface().(P))
}

// Every field gets a random value, so one that is added to a payload and not to readCommon fails here.
func wantRead[P Payload](t *testing.T) {
	t.Helper()
	r := rand.New(rand.NewSource(1))
	for range 20 {
		var got P
		if e := randomPayload[P](r); !readCommon(e, &got) || !bytes.Equal(Marshal(got), e.Data) {
			t.Fatalf("%x was read as %+v", e.Data, got)
		}
	}
}

func TestCommonPayloadsAreReadWhole(t *testing.T) {
	wantRead[CallJudged](t)
	wantRead[CallFinished](t)
	wantRead[PointInfo](t)
	wantRead[PointTaken](t)
}

func TestAnUnusualPayloadIsStillRead(t *testing.T) {
	e := &Event{Type: TypeCallFinished, Version: 1, Data: Marshal(map[string]any{"later": 1.5, "outcome": Failed, "exitCode": nil})}
	if got, ok := As[CallFinished](e); !ok || got != (CallFinished{Outcome: Failed}) {
		t.Errorf("got %+v, %v", got, ok)
	}
}

func agrees[P Payload](t *testing.T, data []byte) {
	var got, want P
	if readCommon(&Event{Data: data}, &got) && (Unmarshal(data, &want) != nil || !bytes.Equal(Marshal(got), Marshal(want))) {
		t.Fatalf("%x was read as %+v, and by the library as %+v", data, got, want)
	}
}

func FuzzCommonPayloads(f *testing.F) {
	f.Add(Marshal(CallJudged{Decision: Allowed, CommandHash: []byte{1}, Claims: []Claim{{Root: "r", Paths: []string{"a"}}}}))
	f.Add(Marshal(CallFinished{Outcome: Failed, ExitCode: new(-1)}))
	f.Add(Marshal(PointTaken{PointInfo{Reason: Snapshot, Parent: 3, Full: true}, []Entry{{Path: "a"}}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		agrees[CallJudged](t, data)
		agrees[CallFinished](t, data)
		agrees[PointInfo](t, data)
	})
}

package events

import (
	"reflect"
	"testing"
)

// filled sets every field beneath v, so that a new one cannot be left out of EntriesOf.
func filled(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		v.SetString("t\xffxt")
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int64:
		v.SetInt(-1 << 40)
	case reflect.Uint8, reflect.Uint32:
		v.SetUint(200)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		filled(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			filled(v.Field(i))
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fallthrough
	default:
		for i := range v.Len() {
			filled(v.Index(i))
		}
	}
}

func sampleEntries() []Entry {
	entries := []Entry{{}, {Path: "a", State: State{Kind: File, Size: 1 << 33}, Op: Deleted, Was: new(State), Attribution: ByCall}, {}}
	filled(reflect.ValueOf(&entries[2]).Elem())
	return entries
}

func TestEntriesOfReadsEveryField(t *testing.T) {
	want := sampleEntries()
	for _, payload := range []Payload{PointListed{want}, PointTaken{PointInfo{Reason: Snapshot, Scope: []string{"a"}}, want}} {
		e := New(Origin{}, payload)
		if got, ok := EntriesOf(e); !ok || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
		for e.Data = e.Data[:len(e.Data)-1]; len(e.Data) > 0; e.Data = e.Data[:len(e.Data)-1] {
			if _, ok := EntriesOf(e); ok {
				t.Fatalf("the first %d bytes were accepted", len(e.Data))
			}
		}
	}
}

func TestEntriesOfSkipsLaterKeys(t *testing.T) {
	later := map[string]any{"path": "a", "later": []any{map[string]int{"x": 1}}, "was": map[string]any{"size": 3, "later": 1.5}}
	e := &Event{Type: TypePointListed, Version: 1, Data: Marshal(map[string]any{"later": true, "entries": []any{later}})}
	if got, ok := EntriesOf(e); !ok || !reflect.DeepEqual(got, []Entry{{Path: "a", Was: &State{Size: 3}}}) {
		t.Errorf("got %+v, %v", got, ok)
	}
}

// FuzzEntriesOf holds that entries which are accepted mean the same after another round.
func FuzzEntriesOf(f *testing.F) {
	f.Add(Marshal(PointListed{sampleEntries()}))
	f.Fuzz(func(t *testing.T, data []byte) {
		if entries, ok := EntriesOf(&Event{Type: TypePointListed, Version: 1, Data: data}); ok && len(entries) > 0 {
			e := New(Origin{}, PointListed{entries})
			if again, ok := EntriesOf(e); !ok || string(Marshal(PointListed{again})) != string(e.Data) {
				t.Fatalf("%+v became %+v", entries, again)
			}
		}
	})
}

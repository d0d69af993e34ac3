package projections

import (
	"math/rand"
	"reflect"
	"testing"
	"testing/quick"
)

// Every field gets a random value, so one that is added to a row and not to its code fails here.
func wantKept[T any](t *testing.T, adjust func(*T)) {
	t.Helper()
	r := rand.New(rand.NewSource(1))
	for range 50 {
		value, _ := quick.Value(reflect.TypeFor[T](), r)
		row := value.Interface().(T)
		adjust(&row)
		if got := decode[T](encode(&row, new(coder))); !reflect.DeepEqual(got, row) {
			t.Fatalf("got %+v, want %+v", got, row)
		}
	}
}

func nilIfEmpty[T any](items *[]T) { *items = append([]T(nil), *items...) }

func TestCompactRowsKeepEveryField(t *testing.T) {
	wantKept(t, func(p *Point) { p.Workspace, p.Label = "", p.Session; nilIfEmpty(&p.Scope) })
	wantKept(t, func(c *Change) { c.Author = c.Session; clear(c.Base[:]); nilIfEmpty(&c.Suspects) })
	wantKept(t, func(c *Change) { nilIfEmpty(&c.Suspects) })
	wantKept(t, func(c *Call) { nilIfEmpty(&c.Findings) })
	wantKept(t, func(s *Session) { nilIfEmpty(&s.Changed) })
	wantKept(t, func(d *deed) { d.Paths = append(d.Paths, d.Paths...); nilIfEmpty(&d.Paths) })
}

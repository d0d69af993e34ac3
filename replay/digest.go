package replay

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"wakebook/events"
	"wakebook/projections/listing"
)

// Digest names the paths that a plan changes, and what each becomes. It is blind to what
// they hold now, which is saved first: a log that keeps growing must not keep changing it.
func (p *Plan) Digest() string {
	sum := sha256.New()
	for _, c := range p.Changes {
		if c.Path == listing.Root { // a workspace that has gone is made before it is examined
			continue
		}
		fmt.Fprintf(sum, "%q", c.Path)
		if c.To != nil && c.To.Kind == events.Dir {
			fmt.Fprint(sum, " folder")
		} else if c.To != nil {
			fmt.Fprintf(sum, " %t %s %x %q", c.From == nil, c.To.Kind, c.To.Hash, c.To.Target)
		}
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}

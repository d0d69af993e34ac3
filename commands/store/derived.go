package store

import (
	"errors"

	"wakebook/journal"
)

// RemoveDerived removes a mirror's projections and caches, once records that they were made from have been erased.
func RemoveDerived(j *journal.Journal) error {
	return errors.Join(removeProjections(j), removeCaches(j))
}

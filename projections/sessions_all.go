package projections

// Sessions returns every session that the journal has events of, in no order.
func (s *Store) Sessions() ([]Session, error) {
	return ask(s, func(v *view) (all []Session) {
		for _, row := range v.sessions.forward("", "") {
			all = append(all, decode[Session](row))
		}
		return all
	})
}

// Moves returns the present root of each workspace that has been moved, by its former roots.
func (s *Store) Moves() (map[string]string, error) {
	all, err := s.Workspaces()
	moves := map[string]string{}
	for _, w := range all {
		if len(w.Former) > 0 && err == nil {
			var former []string
			former, err = s.Former(w.Root)
			for _, old := range former {
				moves[old] = w.Root
			}
		}
	}
	return moves, err
}

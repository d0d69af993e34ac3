package guard

import "wakebook/commands/effects"

// readsToken judges a read when guardSensitiveData is off. The web page's token stays
// guarded even then, since an agent that had it could approve its own calls.
func (j *judge) readsToken(e *effects.Effect) {
	if j.place.Store == "" || !e.Path.Known() {
		return
	}
	p := j.resolved(e.Path, true)
	for _, token := range j.spellings(j.env.Abs(j.place.Store, "serve/token.key")) {
		if r := j.relate(p, token); r&at != 0 || r&below != 0 && e.Recursive {
			j.find(secretRead, "%s would read %s, the token of wakebook's web page, which is a person's alone", quote(e.By), j.show(token))
			return
		}
	}
}

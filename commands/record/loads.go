package record

import "wakebook/events"

// maxLoadText bounds each text of a receipt, in bytes.
const maxLoadText = 4096

// receive records instruction receipts.
func (rec *Recorder) receive(loads []events.InstructionLoaded) error {
	if len(loads) == 0 {
		return nil
	}
	origin := rec.origin
	origin.Call = ""
	batch := make([]*events.Event, len(loads))
	for i, load := range loads {
		batch[i] = events.New(origin, rec.receipt(load))
	}
	return rec.keeper.Journal.Append(batch...)
}

// receipt returns what is kept of a load.
func (rec *Recorder) receipt(load events.InstructionLoaded) events.InstructionLoaded {
	for _, text := range []*string{&load.Path, &load.Scope, &load.Action, &load.Digest, &load.Reason, &load.Via} {
		*text = events.Cut(rec.redact(*text), maxLoadText)
	}
	return load
}

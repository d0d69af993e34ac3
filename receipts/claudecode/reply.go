package claudecode

import "wakebook/receipts"

// Reply implements receipts.Host.
func (Host) Reply(r *receipts.Report, a receipts.Answer) []byte {
	if a.Ruling == receipts.Ask && r != nil && r.Unattended {
		a.Reason = a.Approvable()
	}
	return receipts.HookOutput(a)
}

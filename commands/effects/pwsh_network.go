package effects

import (
	"slices"
	"strings"
)

// psNetworkCmdlet is the table of cmdlets that talk to other machines.
func psNetworkCmdlet(name string) psCmdlet {
	switch name {
	case "invoke-webrequest", "invoke-restmethod":
		return psCmdlet{positions: "uri", switches: "usebasicparsing", piped: "body", run: psWebRequest,
			values: "outfile infile method body form headers contenttype token useragent timeoutsec proxy websession sessionvariable " +
				"authentication maximumredirection maximumretrycount retryintervalsec statuscodevariable responseheadersvariable certificate"}
	case "start-bitstransfer":
		return psCmdlet{positions: "source destination", values: "transfertype displayname priority description", run: func(s *psShell, c *psCall) psList {
			for _, source := range s.words(c.get("source")) {
				s.fetchOrSend(c.by(), source, s.fileWord(literal(c.get("destination").text())))
			}
			return nil
		}}
	case "send-mailmessage":
		return psCmdlet{values: "attachments smtpserver", run: func(s *psShell, c *psCall) psList {
			attached := s.content(c.by(), s.items(c.get("attachments"), true), true)
			s.network(c.by(), c.get("smtpserver").text(), c.origin().and(attached.origin()))
			return nil
		}}
	case "test-connection", "test-netconnection", "resolve-dnsname", "find-module", "find-package":
		return psCmdlet{positions: "name", values: "computername targetname", run: func(s *psShell, c *psCall) psList {
			s.network(c.by(), c.get("name computername targetname").text(), c.origin())
			return psUnknown(nil)
		}}
	}
	return psCmdlet{}
}

func psWebRequest(s *psShell, c *psCall) psList {
	sent := c.get("body form headers token useragent credential").origin()
	uploads := c.get("infile")
	for _, v := range c.get("form body") {
		for _, field := range s.splat(psList{v}) {
			values := psList{field}
			if field.kind == psFlag && field.object != nil {
				values = s.flat(field.object.items)
			}
			uploads = s.emit(uploads, slices.DeleteFunc(values, func(v psValue) bool { return v.kind != psFile }))
		}
	}
	sent = sent.and(s.content(c.by(), s.items(uploads, false), true).origin())
	urls := s.words(c.get("uri"))
	if len(urls) == 0 {
		urls = literals(Hole)
	}
	var files []word
	for _, item := range s.items(c.get("outfile"), false) {
		files = append(files, item.word)
	}
	return s.objects(s.save(c.by(), files, s.request(c.by(), urls, sent)))
}

// fetchOrSend records a transfer of which one end may be a URL.
func (a *analyser) fetchOrSend(by string, source, dest word) {
	if dest.text == "" {
		dest = remoteNames(word{}, []word{source})[0]
	}
	switch {
	case strings.Contains(dest.text, "://"):
		a.request(by, []word{dest}, a.read(by, source).from)
	case strings.Contains(source.text, "://") || !known(source.text):
		a.save(by, []word{dest}, a.request(by, []word{source}, nil))
	default:
		a.copy(by, source, dest, false, false)
	}
}

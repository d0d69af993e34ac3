package effects

import (
	"slices"
	"strings"
)

// A psCmdlet is a row of the table of cmdlets. Its lists name parameters in lower case.
type psCmdlet struct {
	positions string // parameters that may be given by position, in order
	values    string // others that take a value
	switches  string // the switches that matter, or that a shortened name could mean
	piped     string // the parameter that takes the pipeline's objects
	run       psHandler
}

// A psHandler records the effects of a cmdlet and returns its output.
type psHandler func(s *psShell, c *psCall) psList

// psCmdletNamed finds a cmdlet by its full name in lower case.
func psCmdletNamed(name string) (psCmdlet, bool) {
	if !strings.Contains(name, "-") && name != "mkdir" {
		return psCmdlet{}, false
	}
	for _, table := range [...]func(string) psCmdlet{psItemCmdlet, psObjectCmdlet, psLaunchCmdlet, psNetworkCmdlet, psSystemCmdlet} {
		if row := table(name); row.run != nil {
			return row, true
		}
	}
	return psCmdlet{}, false
}

// psAliases lists PowerShell's own aliases, each after an equals sign and the cmdlet's name.
const psAliases = " add-content=ac clear-content=clc clear-host=clear,cls clear-item=cli clear-itemproperty=clp clear-variable=clv" +
	" compare-object=compare,diff convert-path=cvpa copy-item=copy,cp,cpi copy-itemproperty=cpp enter-pssession=etsn export-csv=epcsv" +
	" foreach-object=%,foreach format-custom=fc format-hex=fhx format-list=fl format-table=ft format-wide=fw get-alias=gal" +
	" get-childitem=dir,gci,ls get-ciminstance=gcim get-clipboard=gcb get-command=gcm get-computerinfo=gin get-content=cat,gc,type" +
	" get-help=help,man get-history=ghy,h,history get-item=gi get-itemproperty=gp get-itempropertyvalue=gpv get-job=gjb" +
	" get-location=gl,pwd get-member=gm get-module=gmo get-process=gps,ps get-psdrive=gdr get-service=gsv get-unique=gu" +
	" get-variable=gv get-wmiobject=gwmi group-object=group import-csv=ipcsv import-module=ipmo invoke-cimmethod=icim" +
	" invoke-command=icm invoke-expression=iex invoke-item=ii invoke-restmethod=irm invoke-webrequest=curl,iwr,wget" +
	" invoke-wmimethod=iwmi measure-object=measure mkdir=md move-item=mi,move,mv move-itemproperty=mp new-alias=nal" +
	" new-item=ni new-psdrive=mount,ndr new-variable=nv out-gridview=ogv out-host=oh pop-location=popd push-location=pushd" +
	" receive-job=rcjb remove-ciminstance=rcim remove-item=del,erase,rd,ri,rm,rmdir remove-itemproperty=rp remove-variable=rv" +
	" remove-wmiobject=rwmi rename-item=ren,rni rename-itemproperty=rnp resolve-path=rvpa select-object=select select-string=sls" +
	" set-alias=sal set-ciminstance=scim set-clipboard=scb set-content=sc set-item=si set-itemproperty=sp set-location=cd,chdir,sl" +
	" set-variable=set,sv set-wmiinstance=swmi sort-object=sort start-job=sajb start-process=saps,start start-service=sasv" +
	" start-sleep=sleep stop-process=kill,spps stop-service=spsv tee-object=tee wait-job=wjb where-object=?,where write-output=echo,write "

// unalias returns the cmdlet that a name stands for, or else the name.
func (s *psShell) unalias(name string, args psList) string {
	switch {
	case name == "cd..", name == `cd\`, name == "cd~", len(name) == 2 && hasDrive(name):
		s.chdir(s.tilde(literal(strings.TrimPrefix(name, "cd"))))
		return "out-null"
	case !s.env.Windows && oneOf(name, "ac cat compare cp cpp curl diff kill ls man mkdir mount mv ps rm rmdir sc sleep sort start tee wget write"):
		return "" // here these are programs
	case oneOf(name, "curl wget") && !slices.ContainsFunc(args, psIsWebParameter),
		name == "sc" && len(args) > 0 && winServiceVerb(strings.ToLower(args[0].text)):
		return "" // aliases in Windows PowerShell, but programs in PowerShell 7
	case name == "" || strings.ContainsAny(name, " ,="):
		return name
	}
	for _, form := range [...]string{"=" + name + " ", "=" + name + ",", "," + name + ",", "," + name + " "} {
		if i := strings.Index(psAliases, form); i >= 0 {
			cmdlet, _, _ := strings.Cut(psAliases[strings.LastIndexByte(psAliases[:i], ' ')+1:], "=")
			return cmdlet
		}
	}
	return name
}

func psIsWebParameter(v psValue) bool {
	return v.kind == psFlag && oneOf(strings.ToLower(v.text), "uri outfile out infile method body headers contenttype usebasicparsing useb")
}

// psReports is a cmdlet that changes nothing, and whose output may repeat what it was given.
func psReports(_ *psShell, c *psCall) psList { return psUnknown(c.origin()) }

// psMeasures is a cmdlet whose output shows nothing of what it was given.
func psMeasures(_ *psShell, c *psCall) psList { return psTested(c.origin()) }

// psShows is a cmdlet that prints what it is given, past any pipeline.
func psShows(_ *psShell, c *psCall) psList {
	c.origin().mark(Shown)
	return nil
}

// psDiscards is a cmdlet with no output and no effect that matters.
func psDiscards(_ *psShell, c *psCall) psList {
	c.origin().mark(Examined)
	return nil
}

// psOpaque is a cmdlet whose effects are unknown. Script blocks that it is given are taken to run.
func psOpaque(s *psShell, c *psCall) psList {
	s.unknown(c.by())
	s.runBlocks(c.args, nil)
	return psUnknown(c.in.origin().and(&origin{}))
}

# Completion of wakebook for PowerShell. Where it offers nothing, PowerShell offers paths.

Register-ArgumentCompleter -Native -CommandName wakebook, wakebook.exe -ScriptBlock {
    param($word, $command, $cursor)
    $earlier = @($command.CommandElements | Select-Object -Skip 1 |
        Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object { $_.Extent.Text })
    $kind, $choices = wakebook complete '--' ":$word" @earlier 2>$null
    if ($kind -eq 'programs' -and $word) {
        return [System.Management.Automation.CompletionCompleters]::CompleteCommand($word, '*', 'Application')
    }
    foreach ($choice in $choices) {
        $text, $description = $choice -split "`t", 2
        if (-not $description) { $description = $text }
        [System.Management.Automation.CompletionResult]::new($text, $text, 'ParameterValue', $description)
    }
}

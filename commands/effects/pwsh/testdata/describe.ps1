# Describes the commands and method calls of each text in a JSON array, as describe in the Go test
# does. The texts are only parsed, never run.
using namespace System.Management.Automation.Language
param([string]$In, [string]$Out)
$ErrorActionPreference = 'Stop'
$format = [ExpandableStringExpressionAst].GetProperty('FormatExpression', [Reflection.BindingFlags]'Instance,NonPublic')

function Show($a) {
    if ($a -is [StringConstantExpressionAst]) { return "<$($a.Value)>" }
    if ($a -is [ConstantExpressionAst]) { return "<$($a.Extent.Text)>" }
    if ($a -is [CommandParameterAst]) {
        if ($a.Argument) { return "-$($a.ParameterName):$(Show $a.Argument)" }
        return "-$($a.ParameterName)"
    }
    if ($a -is [VariableExpressionAst]) { return "$($a.Splatted ? '@' : '$')$($a.VariablePath.UserPath)" }
    if ($a -is [UsingExpressionAst] -and $a.SubExpression -is [VariableExpressionAst]) {
        return "`$using:$($a.SubExpression.VariablePath.UserPath)"
    }
    if ($a -is [ExpandableStringExpressionAst]) {
        $nested = @($a.NestedExpressions.ForEach({ "{$(Show $_)}" }))
        $text = $format.GetValue($a) -replace '\{(\d+)\}|\{\{|\}\}', { $_.Groups[1].Success ? $nested[[int]$_.Groups[1].Value] : $_.Value[0] }
        return "`"$text`""
    }
    if ($a -is [ArrayLiteralAst]) { return "[$($a.Elements.ForEach({ Show $_ }) -join ',')]" }
    if ($a -is [MemberExpressionAst]) {
        $text = "$(Show $a.Expression)$($a.Static ? '::' : '.')$(Show $a.Member)"
        if ($a -isnot [InvokeMemberExpressionAst]) { return $text }
        return "$text($(@(foreach ($x in $a.Arguments) { Show $x }) -join ','))"
    }
    if ($a -is [IndexExpressionAst]) { return "$(Show $a.Target)[]" }
    if ($a -is [TypeExpressionAst]) { return 'type' }
    if ($a -is [ScriptBlockExpressionAst]) { return 'block' }
    if ($a -is [HashtableAst]) { return "hash$($a.KeyValuePairs.Count)" }
    'expression'
}

$results = foreach ($text in Get-Content -LiteralPath $In -Raw -Encoding utf8 | ConvertFrom-Json) {
    $errors = $null
    $tree = [Parser]::ParseInput($text, [ref]$null, [ref]$errors)
    $calls = foreach ($a in $tree.FindAll({
                $args[0] -is [CommandAst] -or $args[0] -is [FileRedirectionAst] -or
                $args[0] -is [InvokeMemberExpressionAst] -and $args[0] -isnot [BaseCtorInvokeMemberExpressionAst]
            }, $true)) {
        if ($a -is [CommandAst]) { ($a.InvocationOperator -eq 'Dot' ? '. ' : '') + ($a.CommandElements.ForEach({ Show $_ }) -join ' ') }
        elseif ($a -is [FileRedirectionAst]) { "$($a.Append ? '>>' : '>') $(Show $a.Location)" }
        else { Show $a }
    }
    @{ valid = $errors.Count -eq 0; calls = @($calls) }
}
ConvertTo-Json -InputObject @($results) -Depth 3 -Compress | Set-Content -LiteralPath $Out -Encoding utf8NoBOM

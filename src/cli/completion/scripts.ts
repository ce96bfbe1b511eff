/**
 * Each script asks `uip __complete` for lines of `word<TAB>description`, so it never goes out of date.
 * `name` is what the executable is called.
 */
export const scripts = {
  bash: (name: string): string => `_uip_complete() {
  local word
  COMPREPLY=()
  while IFS=$'\\t' read -r word _; do
    COMPREPLY+=("$word")
  done < <("\${COMP_WORDS[0]}" __complete "--current=\${COMP_WORDS[COMP_CWORD]}" -- "\${COMP_WORDS[@]:1:COMP_CWORD-1}" 2>/dev/null)
}
complete -o default -F _uip_complete ${name}
`,

  zsh: (name: string): string => `#compdef ${name}
_uip_complete() {
  local word description
  local -a found
  "\${(Q)words[1]}" __complete "--current=$PREFIX" -- "\${(@Q)words[2,CURRENT-1]}" 2>/dev/null |
    while IFS=$'\\t' read -r word description; do found+=("$word\${description:+:$description}"); done
  if (( $#found )); then _describe ${name} found; else _files; fi
}
compdef _uip_complete ${name}
# Loaded from $fpath, this file is itself the first completion.
if [[ $funcstack[1] == _${name} ]]; then _uip_complete; fi
`,

  fish: (name: string): string => `function __uip_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -g __uip_found ($words[1] __complete "--current=$current" -- $words[2..] 2>/dev/null)
    set -q __uip_found[1]
end
complete -c ${name} -n __uip_complete -f -a '$__uip_found'
`,

  pwsh: (
    name: string,
  ): string => `Register-ArgumentCompleter -Native -CommandName '${name}', '${name}.exe' -ScriptBlock {
    param($current, $ast, $cursor)
    $words = @($ast.CommandElements | Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object { $_.Extent.Text })
    $arguments = @('__complete', "--current=$current", '--') + @($words | Select-Object -Skip 1)
    & $ast.GetCommandName() @arguments 2>$null | ForEach-Object {
        $word, $description = $_ -split "\`t"
        if (-not $description) { $description = $word }
        [System.Management.Automation.CompletionResult]::new($word, $word, 'ParameterValue', $description)
    }
}
`,
};

<#
.SYNOPSIS
Installs uip on Windows.
.PARAMETER From
The URL or directory of the release. Default: $env:UIP_RELEASE_URL, else the release directory that this script is run from.
.PARAMETER Dir
Where to put the executable. Default: ~\.local\bin.
.PARAMETER Name
What to call it, so that it can live beside another uip. Default: uip.
.PARAMETER Force
Replace a program of that name even if it is another one.
#>
[CmdletBinding(PositionalBinding = $false)]
param(
  [string] $From = $env:UIP_RELEASE_URL,
  [string] $Dir = [IO.Path]::Combine($HOME, '.local', 'bin'),
  [string] $Name = 'uip',
  [switch] $Force
)

# One block: a cut-off copy does not parse, and under `irm | iex` these settings and functions stay out of the session.
& {
  $ErrorActionPreference = 'Stop'
  # Drawing progress makes Windows PowerShell download many times slower.
  $ProgressPreference = 'SilentlyContinue'

  # Every build holds these words (see build.ts).
  $mark = 'uip, the independent MCP hub'

  function Test-Ours([string] $path) {
    [IO.File]::ReadAllText($path, [Text.Encoding]::GetEncoding('iso-8859-1')).Contains($mark)
  }

  function Get-FullPath([string] $path) {
    $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($path)
  }

  function Find-Release {
    if ($From) { return $From }
    foreach ($folder in @($PSScriptRoot, (Get-FullPath '.')) -ne '') {
      $files = 'SHA256SUMS', 'install.ps1' | ForEach-Object { [IO.Path]::Combine($folder, $_) }
      if ((Test-Path -LiteralPath $files) -notcontains $false) { return $folder }
    }
    throw 'Say where the release is, with -From <URL or directory> or UIP_RELEASE_URL.'
  }

  function Get-ArchiveName {
    # A 32-bit PowerShell has the machine's own processor in the first variable.
    $cpu = if ($env:PROCESSOR_ARCHITEW6432) { $env:PROCESSOR_ARCHITEW6432 } else { $env:PROCESSOR_ARCHITECTURE }
    switch ($cpu) {
      'AMD64' { return 'uip-windows-x64.zip' }
      'ARM64' { return 'uip-windows-arm64.zip' }
    }
    throw 'This script is for Windows on x64 or arm64. On Linux and macOS, run install.sh.'
  }

  function Get-ReleaseFile([string] $file) {
    $copy = [IO.Path]::Combine($work, $file)
    try {
      if ($release -match '^https?://') {
        (New-Object Net.WebClient).DownloadFile("$($release.TrimEnd('/'))/$file", $copy)
      } else {
        [IO.File]::Copy([IO.Path]::Combine((Get-FullPath $release), $file), $copy)
      }
    } catch {
      throw "Could not get $file from the release: $($_.Exception.GetBaseException().Message) Nothing was changed."
    }
    $copy
  }

  function Get-VerifiedArchive {
    $sums = [IO.File]::ReadAllText((Get-ReleaseFile 'SHA256SUMS'))
    if ($sums -notmatch "(?m)^([0-9a-f]{64}) [ *]$([regex]::Escape($archive))\s*$") {
      throw "The release's SHA256SUMS does not list $archive, which this machine needs."
    }
    $expected = $Matches[1]
    $copy = Get-ReleaseFile $archive
    if ((Get-FileHash -LiteralPath $copy -Algorithm SHA256).Hash -ne $expected) {
      throw "$archive does not match its checksum: it is incomplete or was altered. Nothing was changed."
    }
    $copy
  }

  function Move-IntoPlace([string] $draft) {
    if (-not (Test-Path -LiteralPath $target)) { return [IO.File]::Move($draft, $target) }
    # A running executable can be renamed but not deleted. It is moved aside, and removed by this install or a later one.
    [IO.File]::Replace($draft, $target, "$target.$([guid]::NewGuid().ToString('N')).old")
    Get-ChildItem -LiteralPath $folder |
      Where-Object { $_.Name -match "^$([regex]::Escape($stem))\.exe\.[0-9a-f]{32}\.old$" } |
      Remove-Item -ErrorAction SilentlyContinue
  }

  # npm installs UiPath's CLI as uip.cmd and uip.ps1.
  function Get-Programs([string] $place) {
    'exe', 'cmd', 'bat', 'ps1' |
      ForEach-Object { [IO.Path]::Combine($place, "$stem.$_") } |
      Where-Object { [IO.File]::Exists($_) }
  }

  function Write-PathNotes {
    $places = @($env:PATH.Split([IO.Path]::PathSeparator) | ForEach-Object { $_.Trim('"').TrimEnd('\', '/') } | Where-Object { $_ })
    $programs = @($places | ForEach-Object { Get-Programs $_ })
    $other = $programs | Where-Object { $_ -ne $target } | Select-Object -First 1
    $beside = 'To keep both within reach, remove this one and install with -Name uip-hub.'
    if ($programs -notcontains $target) {
      Write-Warning "$folder is not on your PATH. Add it under 'Edit environment variables for your account'."
      if ($other) { Write-Warning "That could shadow $other. $beside" }
    } elseif ($programs[0] -ne $target) {
      Write-Warning "'$stem' still runs $other, which comes first on your PATH. $beside"
    } elseif ($other) {
      Write-Warning "This shadows $other, which comes later on your PATH. $beside"
    }
  }

  if ($Name -match '[\\/:]|^$') { throw '-Name takes a file name. Give the directory with -Dir.' }
  $release = Find-Release
  $archive = Get-ArchiveName
  $stem = $Name -replace '\.exe$'
  $folder = Get-FullPath $Dir
  $target = [IO.Path]::Combine($folder, "$stem.exe")
  if (-not $Force -and (Test-Path -LiteralPath $target) -and -not (Test-Ours $target)) {
    throw "$target is another program. Install beside it with -Name uip-hub, or replace it with -Force."
  }

  # Beside the target, since only a rename within one volume is atomic.
  $work = [IO.Directory]::CreateDirectory([IO.Path]::Combine($folder, ".uip-install.$PID")).FullName
  try {
    Add-Type -AssemblyName System.IO.Compression.FileSystem
    [IO.Compression.ZipFile]::ExtractToDirectory((Get-VerifiedArchive), $work)
    $draft = [IO.Path]::Combine($work, 'uip.exe')
    $version = & $draft -v
    if ($LASTEXITCODE -ne 0) { throw 'The executable does not start. It needs Windows 10 1809. Nothing was changed.' }
    Move-IntoPlace $draft
  } finally {
    Remove-Item -LiteralPath $work -Recurse -Force
  }

  @"
Installed uip $version at $target

To give an MCP client the whole command line, paste this into its config:

{
  "mcpServers": {
    "uip": {
      "command": "$($target.Replace('\', '\\'))",
      "args": ["mcp", "serve"]
    }
  }
}

Or let it edit the config of claude-desktop, claude-code, cursor or vscode:

  & '$([Management.Automation.Language.CodeGeneration]::EscapeSingleQuotedStringContent($target))' mcp install --client claude-desktop
"@
  Write-PathNotes
}

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { signOut } from "../data/session.ts";
import { linkToPage, useView } from "../data/view.ts";
import { useWorkspace } from "../data/workspace.ts";
import { type Option, Options } from "../forms/inputs.tsx";
import { Button } from "../ui/button.tsx";
import { Icon } from "../ui/icon.tsx";
import { Logo } from "../ui/labels.tsx";
import { type PageEntry, showsFolder } from "./pages.ts";
import { switchTheme } from "./theme.ts";

export function Sidebar({ pages }: { pages: PageEntry[] }): VNode {
  const { me, folder } = useWorkspace();
  const { page: current } = useView();
  const [isMenuOpen, setMenuOpen] = useState(false);
  const link = ({ id, icon, title, Badge }: PageEntry): VNode => (
    <a
      key={id}
      href={linkToPage(id)}
      aria-current={id === current ? "page" : undefined}
      onClick={() => setMenuOpen(false)}
    >
      <Icon name={icon} />
      {title}
      {Badge && <Badge />}
    </a>
  );
  return (
    <header class="sidebar">
      <div class="brand">
        <Logo />
        <small>{me.version}</small>
      </div>
      <FolderPicker />
      <nav aria-label="Pages" class={isMenuOpen ? "open" : undefined}>
        <button type="button" class="button menu" aria-expanded={isMenuOpen} onClick={() => setMenuOpen(!isMenuOpen)}>
          <Icon name="menu" />
          Menu
        </button>
        {pages.filter(showsFolder).map(link)}
        <small>Hub</small>
        {pages.filter((page) => !showsFolder(page)).map(link)}
      </nav>
      <div class="account">
        <p>
          <strong>{me.name}</strong>
          <small>{me.isAdmin ? "admin" : folder?.Role}</small>
        </p>
        <Button kind="quiet" icon="theme" label="Switch between light and dark" onClick={switchTheme} />
        <Button kind="quiet" icon="signOut" label="Sign out" onClick={signOut} />
      </div>
    </header>
  );
}

function FolderPicker(): VNode {
  const { folders, folder } = useWorkspace();
  const { page = "servers" } = useView();
  const options = folders.map(({ Key, FullyQualifiedName }): Option => [Key, FullyQualifiedName]);
  return (
    <label class="folder-picker">
      <Icon name="folder" />
      <select
        aria-label="Folder"
        onChange={({ currentTarget }) => location.assign(linkToPage(page, { folder: currentTarget.value }))}
      >
        <Options options={folder ? options : [["", "No folder"], ...options]} selected={folder?.Key ?? ""} />
      </select>
    </label>
  );
}

from pathlib import Path

from tfparser.storage.table_archive import ArchivedTables, write_table_archive


def test_archived_tables_restore_only_accessed_treebank_once():
    write_table_archive(Path("t.zip"), {"lemmas": {"de": ["ä"], "../odd name": ["b"]}})
    restored = []
    tables = ArchivedTables(Path("t.zip").read_bytes(), "lemmas", lambda x: restored.append(x) or x)
    assert list(tables) == ["de", "../odd name"] and "de" in tables and "fr" not in tables
    assert not restored
    assert tables["../odd name"] == tables["../odd name"] == ["b"]
    assert restored == [["b"]]

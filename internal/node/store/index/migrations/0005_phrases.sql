CREATE TABLE phrases ( -- each reporter's stock phrases
    number  INTEGER PRIMARY KEY,
    account TEXT NOT NULL,
    text    TEXT NOT NULL,
    UNIQUE (account, text)
) STRICT;

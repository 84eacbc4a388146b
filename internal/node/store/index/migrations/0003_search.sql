-- identity.Fold now also spells out the letters that Unicode does not take apart.
UPDATE jobs SET search = replace(replace(replace(replace(replace(replace(replace(replace(replace(replace(search,
    'ø', 'o'), 'ł', 'l'), 'ı', 'i'), 'đ', 'd'), 'ð', 'd'), 'ħ', 'h'), 'ŧ', 't'), 'æ', 'ae'), 'œ', 'oe'), 'þ', 'th')
WHERE search GLOB '*[øłıđðħŧæœþ]*';

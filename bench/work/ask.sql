SELECT ask(format(:'query', :'condition'), :times) AS answer \gset

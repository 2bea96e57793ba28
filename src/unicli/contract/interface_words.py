"""Words that page authors name elements with. One of these in a class tells nothing about the user."""

_WORDS = """
abstract accordion account action active activity address album alert all amount anchor answer api archive
area arrow article artist aside attachment attribute author avatar back badge balance banner bar base block
board body book bottom box branch brand breadcrumb btn button by byline calendar call caption card cart case
category cell channel chart chat checkbox child children choice city class clear close closed code col
collapse collapsed column combobox comment company component constant constructor contact container content
context control conversation cost count country cover coverage covered created currency current data date
day declaration default definition delete deprecated desc description detail dialog diff disabled display
doc docs document documentation download dropdown due duration edit editor element email empty endpoint
entry enum error event example excerpt expand expanded fail failed failure feed field file filter first
folder footer for form from full function go grid group head header heading headline hidden highlight
history hit home hour icon image img inbox index info inherited inner input interface intro invoice issue
item job key keyword kind label last layout lead left level like line link list listing loaded loading
location login logo mail main match media member menu message meta method modal model module month more name
namespace nav navigation new next node note notification number object of offer old open operation option
order outer output overlay overview owner package page pager pagination pane panel param parameter parent
pass passed password path payment pending percent person phone photo picker picture placeholder popup post
prev preview previous price primary product profile progress project prop property published quantity query
question rank rating recipient record reference rel reply report request resource response result return
review right role row run sale save schema score search secondary section select selected selection send
sender severity show sidebar signature site size skip skipped slide snippet sort sorted source spec star
stat state status step stock story sub subject submit subtitle success suggestion suite summary symbol tab
table tag task term test text thread thumb thumbnail ticket time timestamp title to toc today toggle toolbar
top topic total track transaction tree trigger type unread updated url user username value variable version
video view vote warning week widget wrap wrapper year
"""
INTERFACE_WORDS = frozenset(_WORDS.split())
